import orders  # noqa: F401 (it registers its tools)
import stock
from app import server

stock.register(server)
