POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)
ORDER_COLUMNS = ("state", "total", "carrier", "placed", "currency", "warehouse")
