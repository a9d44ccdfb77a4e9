/** @file Calls the REST API, with the access key that the user signed in with. */
import { withQuery } from "./links.js";

/** In session storage, which ends with the tab and which no other site's request can use. */
const KEY = "skep.key";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof ApiError ? error.status : undefined);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {string} id
 * @param {string} secret
 */
export function rememberKey(id, secret) {
  sessionStorage.setItem(KEY, btoa(String.fromCharCode(...new TextEncoder().encode(`${id}:${secret}`))));
}

export function forgetKey() {
  sessionStorage.removeItem(KEY);
}

/**
 * @param {"GET" | "POST"} method
 * @param {string} route From after `/v1`.
 * @param {import("./links.js").Query} [query]
 * @param {AbortSignal} [signal]
 * @returns {Promise<unknown>}
 */
export async function request(method, route, query = {}, signal = undefined) {
  const key = sessionStorage.getItem(KEY);
  /** @type {Texts} */
  const headers = { "X-Skep-Client": "console" };
  if (key) headers.Authorization = `Basic ${key}`;
  const response = await fetch(withQuery(`v1${route}`, query), { method, headers, signal, cache: "no-store" }).catch(
    () => Promise.reject(new ApiError(0, "skep does not answer. It may have stopped, or be out of reach.")),
  );
  if (response.ok) return response.status === 204 ? {} : response.json();
  const fault = await response.json().catch(() => ({}));
  throw new ApiError(response.status, fault.Message ?? `The answer was ${response.status} ${response.statusText}.`);
}
