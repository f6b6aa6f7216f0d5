"""What can be told about a project without evaluating it: what names mean, who uses what, and what a call may write.

Everything is worked out when it is first asked for, so a file that never mentions a name is not parsed for it.
"""

from collections.abc import Mapping

from toolcost.index.names import Names
from toolcost.index.users import Users
from toolcost.index.writes import Writes
from toolcost.source.project import Project


class Index:
    def __init__(self, project: Project, landmarks: Mapping[str, str]) -> None:
        self.project = project
        self.names = Names(project, landmarks)
        self.users = Users(self.names)
        self.writes = Writes(self.names)
