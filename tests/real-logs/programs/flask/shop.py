from flask import Flask

app = Flask(__name__)
app.logger.setLevel("INFO")


@app.get("/orders")
def orders():
    app.logger.info("order accepted with no error")
    app.logger.warning("stock is low")
    return []


@app.get("/pay")
def pay():
    raise TimeoutError("gateway timed out")
