// Logs 25 entries at each level.
const log = require("pino")({ level: "trace" });
for (let item = 0; item < 25; item++) {
  for (const level of ["trace", "debug", "info", "warn", "error", "fatal"]) {
    log[level]({ item, err: item % 5 ? undefined : new Error("out of stock") }, `item ${item} error check`);
  }
}
