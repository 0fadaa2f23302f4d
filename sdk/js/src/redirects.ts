/** Makes `fetch` follow redirects as the Fetch standard says. The engine's own ignores the `redirect` option. */

import { requireAnswers } from "./dialogue.ts";

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization"];
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];

interface Hop {
  url: URL;
  method: string;
  headers: Headers;
  body?: BodyInit | null;
}

const engineFetch = globalThis.fetch;
const EngineRequest = globalThis.Request;

/** The engine's `Request` forgets its `redirect` option. */
function keepRedirect(request: Request, redirect: RequestRedirect): Request {
  const clone = (): Request => keepRedirect(EngineRequest.prototype.clone.call(request), redirect);
  return Object.defineProperties(request, { redirect: { value: redirect }, clone: { value: clone } });
}

function redirectOf(input: unknown, init: RequestInit | undefined): RequestRedirect {
  return init?.redirect ?? (input instanceof EngineRequest ? input.redirect : undefined) ?? "follow";
}

async function fetchFollowing(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  requireAnswers();
  const redirect = redirectOf(input, init);
  if (redirect === "manual") {
    return engineFetch(input, init);
  }
  const signal = init?.signal ?? (input instanceof EngineRequest ? input.signal : undefined);
  let hop = await firstHop(input, init ?? {});
  for (let count = 0; count <= MAX_REDIRECTS; count++) {
    const { url, ...parts } = hop;
    const response = await engineFetch(url.href, { ...parts, signal });
    const location = response.headers.get("location");
    if (!REDIRECTS.includes(response.status) || location === null) {
      return count === 0 ? response : Object.defineProperty(response, "redirected", { value: true });
    }
    await response.body?.cancel();
    if (redirect === "error") {
      throw new TypeError(`${url.href} redirects, and the request's \`redirect\` is "error".`);
    }
    hop = nextHop(hop, response.status, new URL(location, url.href));
  }
  throw new TypeError(`${hop.url.href} redirects more than ${MAX_REDIRECTS} times.`);
}

async function firstHop(input: RequestInfo | URL, init: RequestInit): Promise<Hop> {
  if (!(input instanceof EngineRequest)) {
    return { url: new URL(input), method: init.method ?? "GET", headers: new Headers(init.headers), body: init.body };
  }
  const method = init.method ?? input.method;
  const headers = new Headers(init.headers ?? input.headers);
  // The body is read now, since a redirect may need it again.
  const body = init.body ?? (input.body && (await input.arrayBuffer()));
  return { url: new URL(input.url), method, headers, body };
}

function nextHop(hop: Hop, status: number, url: URL): Hop {
  if (url.protocol !== "http:" && url.protocol !== "https:") {
    throw new TypeError(`${hop.url.href} redirects to ${url.href}, which is not an HTTP URL.`);
  }
  const headers = new Headers(hop.headers);
  if (url.origin !== hop.url.origin) {
    for (const name of CREDENTIALS) {
      headers.delete(name);
    }
  }
  const method = hop.method.toUpperCase();
  const becomesGet = status === 303 ? method !== "HEAD" : status <= 302 && method === "POST";
  if (becomesGet) {
    for (const name of BODY_HEADERS) {
      headers.delete(name);
    }
    return { url, method: "GET", headers };
  }
  if (hop.body instanceof ReadableStream) {
    throw new TypeError(`${hop.url.href} redirects, and a stream cannot be sent twice. Send the body as bytes.`);
  }
  return { ...hop, url, headers };
}

globalThis.fetch = fetchFollowing;
globalThis.Request = new Proxy(EngineRequest, {
  construct: (target, [input, init], newTarget): Request =>
    keepRedirect(Reflect.construct(target, [input, init], newTarget), redirectOf(input, init)),
});
