const app = require("express")();

app.use(require("morgan")("dev"));
app.get("/orders", (request, response) => response.json([]));
app.get("/pay", () => {
  throw new Error("gateway timed out");
});
app.listen(process.argv[2], "127.0.0.1", () => console.log("shop is listening"));
