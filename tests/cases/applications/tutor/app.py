# why: A web service gets its gateway through Depends. The coach's prompt opens with the pupil's name, and the librarian's history is cut on every step.
from fastapi import FastAPI
from tutor.routes import router

app = FastAPI()
app.include_router(router)
