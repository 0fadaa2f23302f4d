from fastapi import FastAPI

app = FastAPI()


@app.get("/orders")
def orders():
    return []


@app.get("/pay")
def pay():
    raise TimeoutError("gateway timed out")
