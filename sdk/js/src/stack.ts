const MAX_FRAMES = 20;
const FRAME = /^(?:.*\*)?(.*?)[/<]*@.*entry\.js:(\d+):\d+$/;
const INTL_ADVICE = "A plugin has no Intl: format the value by hand, or import a polyfill.";

/** An exception's message, then its stack in terms of the author's files, then the same for its cause. */
export function explain(error: unknown): string {
  const cause = error instanceof Error && error.cause !== undefined ? ["Caused by:", ...describe(error.cause)] : [];
  return [...describe(error), ...cause].join("\n");
}

function describe(error: unknown): string[] {
  if (!(error instanceof Error)) {
    return [typeof error === "object" ? JSON.stringify(error) : String(error)];
  }
  const frames = (error.stack ?? "").split("\n").flatMap((frame) => {
    const [, name, line] = FRAME.exec(frame) ?? [];
    const place = CUBBY_SOURCE_LINES[Number(line) - 1];
    return place ? [`    at ${name || "<anonymous>"} (${place})`] : [];
  });
  const advice = error.message === "Intl is not defined" ? `. ${INTL_ADVICE}` : "";
  return [`${error.name}: ${error.message}${advice}`, ...frames.slice(0, MAX_FRAMES)];
}
