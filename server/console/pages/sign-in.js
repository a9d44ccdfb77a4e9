/** @file Asks for an access key. The address stays as it is, so the page that was asked for follows. */
import { forgetKey, messageOf, rememberKey, request, statusOf } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { code } from "../parts/widgets.js";

/** @param {() => void} onSignIn */
export function signInPage(onSignIn) {
  const id = h("input", { name: "id", required: true, autocomplete: "username", spellcheck: "false" });
  const secret = h("input", { name: "secret", type: "password", required: true, autocomplete: "current-password" });
  const fault = h("p", { class: "fault", role: "alert" });
  const form = h(
    "form",
    "card sign-in",
    h("div", "", h("h1", "", "Sign in"), h("p", "muted", "This server asks for an access key.")),
    h("label", "", "Access key ID", id),
    h("label", "", "Secret", secret),
    fault,
    h("button", { type: "submit", class: "primary" }, "Sign in"),
    h("p", "muted small", "An operator makes one with ", code("skep key create"), ". Only this tab remembers it."),
  );
  /* `skep key create` prints ID:SECRET, which may be pasted whole. */
  id.addEventListener("input", (event) => {
    if (event instanceof InputEvent && event.data?.length === 1) return;
    const [, first, rest] = /^([^:]+):(.+)$/.exec(id.value.trim()) ?? [];
    if (rest) [id.value, secret.value] = [first, rest];
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    fault.textContent = "";
    rememberKey(id.value.trim(), secret.value.trim());
    try {
      await request("GET", "/whoami");
      onSignIn();
    } catch (error) {
      forgetKey();
      fault.textContent = statusOf(error) === 401 ? "That ID and secret match no key." : messageOf(error);
      secret.select();
    }
  });
  forgetKey();
  return form;
}
