/** A small client over `fetch`, for the hosts that the user granted. Cubby adds any secret on the way out. */

import { requireAnswers } from "./dialogue.ts";
import { Failed } from "./errors.ts";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const QUOTED_CHARACTERS = 300;

export interface Options {
  /** Escaped and added to the URL. An `undefined` is left out. */
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  /** A value to send as JSON. */
  json?: unknown;
  body?: string | Uint8Array<ArrayBuffer>;
}

/** A whole response. */
export class Response {
  constructor(
    readonly status: number,
    readonly headers: Headers,
    readonly body: Uint8Array,
  ) {}

  text(): string {
    return new TextDecoder().decode(this.body);
  }

  json<T>(): T {
    try {
      return JSON.parse(this.text());
    } catch (error) {
      throw new Failed(`The response is not the JSON that was expected: ${(error as Error).message}`);
    }
  }

  /** The response if its status is 2xx. Otherwise it throws an error that quotes the start of the body. */
  success(): this {
    if (this.status < 200 || this.status >= 300) {
      throw new Failed(`The server answered ${this.status}: ${this.text().slice(0, QUOTED_CHARACTERS).trim()}`);
    }
    return this;
  }
}

/** Escapes text for use as one segment of a URL's path. */
export function escape(text: string): string {
  return encodeURIComponent(text);
}

/** Sends a GET, and follows up to five redirects. Each host on the way needs its own grant. */
export function get(url: string, options?: Options): Promise<Response> {
  return request("GET", url, options);
}

export function post(url: string, options?: Options): Promise<Response> {
  return request("POST", url, options);
}

/** Sends a request and reads the whole response, whatever its status. */
export async function request(method: string, address: string, options: Options = {}): Promise<Response> {
  let url = new URL(address);
  const query = Object.entries(options.query ?? {}).filter(([, value]) => value !== undefined);
  const pairs = query.map(([key, value]) => `${escape(key)}=${escape(String(value))}`);
  url.search = [url.search.slice(1), ...pairs].filter(Boolean).join("&");
  const headers = new Headers(options.headers);
  if (options.json !== undefined && !headers.has("content-type")) {
    headers.set("content-type", "application/json");
  }
  const body = options.json === undefined ? options.body : JSON.stringify(options.json);
  const init = { method: method.toUpperCase(), headers, body };

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(url, init);
    const location = response.headers.get("location");
    if (init.method !== "GET" || !REDIRECTS.includes(response.status) || location === null) {
      return response;
    }
    const next = new URL(location, url.href);
    if (next.origin !== url.origin) {
      headers.delete("authorization");
      headers.delete("cookie");
    }
    url = next;
  }
  throw new Failed(`${url.href} redirects more than ${MAX_REDIRECTS} times.`);
}

async function send(url: URL, init: RequestInit): Promise<Response> {
  requireAnswers();
  try {
    const response = await fetch(url.href, { ...init, redirect: "manual" });
    return new Response(response.status, response.headers, new Uint8Array(await response.arrayBuffer()));
  } catch (error) {
    throw new Failed(`The request to ${url.host} failed: ${(error as Error).message}`);
  }
}
