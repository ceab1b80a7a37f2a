def connect_to_scheduler(address: str) -> str:
    return address
