import orders
import stock
from app import server

stock.register(server)
