/** What the running call can learn and report. None of it needs a grant. */

import * as host from "cubby:plugin/call@1.1.0";

/** Milliseconds until Cubby stops this call. Check it in long loops, and return what you have. */
export function timeLeft(): number {
  return Number(host.timeLeft());
}

/** The largest result that Cubby accepts, in bytes. */
export function resultLimit(): number {
  return Number(host.resultLimit());
}

/** The folders and files that this call may open. */
export function grantedPaths(): string[] {
  return host.grantedPaths().map((granted) => granted.path);
}

/** The machine's IANA time zone, such as `Asia/Shanghai`. */
export function timeZone(): string {
  return host.timeZone();
}

/** Reports progress. `done` must grow from one report to the next. */
export function progress(done: number, total?: number, message?: string): void {
  host.progress(done, total, message);
}

/** Logs to the client. */
export function log(level: "debug" | "info" | "notice" | "warning" | "error", message: string): void {
  host.log(level, message);
}

/** Tells the subscribers of one of this plugin's resources that it changed. */
export function resourceChanged(uri: string): void {
  host.resourceChanged(uri);
}
