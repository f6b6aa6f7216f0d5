from fastapi import APIRouter, Depends

from tutor.coach import coach_pupil
from tutor.gateway import Gateway
from tutor.librarian import find_reading
from tutor.safety import is_suitable
from tutor.wiring import get_gateway

router = APIRouter()


@router.post("/coach")
def coach_route(pupil: str, question: str, gateway: Gateway = Depends(get_gateway)):
    if not is_suitable(gateway, question):
        return "Please ask a teacher."
    return coach_pupil(gateway, pupil, question)


@router.post("/reading")
def reading_route(question: str, gateway: Gateway = Depends(get_gateway)):
    return find_reading(gateway, question)
