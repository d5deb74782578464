// All that the pages need a script for: local times, double clicks and passkeys.

for (const time of document.querySelectorAll("time")) {
  time.title = time.textContent ?? "";
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, {
    year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
  });
}

// The second click of two may land on the next page, where another session's End has moved up.
document.addEventListener("click", event => {
  if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
});

/** @param {HTMLFormElement} form */
const release = form => form.removeAttribute("aria-busy");

// Back may bring a page back just as it was left.
window.addEventListener("pageshow", () => document.querySelectorAll("form").forEach(release));

for (const form of document.querySelectorAll("form")) {
  form.addEventListener("submit", async event => {
    const busy = form.hasAttribute("aria-busy");
    if (busy || form.dataset.passkey) event.preventDefault();
    if (busy) return;
    form.setAttribute("aria-busy", "true");
    if (form.dataset.passkey) {
      try {
        await fillPasskey(form);
        form.submit();
      } catch (error) {
        showProblem(form, explain(error));
        release(form);
        return;
      }
    }
    // A download leaves the page where it is.
    setTimeout(() => release(form), 5000);
  });
}

/**
 * Has the browser make or use a passkey, and puts the answer in the form.
 * @param {HTMLFormElement} form
 */
async function fillPasskey(form) {
  if (!window.PublicKeyCredential?.parseRequestOptionsFromJSON) throw new Error("This browser cannot use passkeys. Update it, or use another.");
  const field = (/** @type {string} */ name) => /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name));
  const response = await fetch(form.dataset.options ?? "", { method: "POST", body: new URLSearchParams({ token: field("token")?.value ?? "" }) });
  const { publicKey, message } = await response.json();
  if (!response.ok) throw new Error(message);
  const credential = form.dataset.passkey === "create"
    ? await navigator.credentials.create({ publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(publicKey) })
    : await navigator.credentials.get({ publicKey: PublicKeyCredential.parseRequestOptionsFromJSON(publicKey) });
  field("passkey")?.setAttribute("value", JSON.stringify(credential));
}

/** @param {unknown} error */
function explain(error) {
  const { name, message } = /** @type {Error} */ (error);
  switch (name) {
    case "NotAllowedError": return "No passkey was used: it was cancelled, took too long, or this browser does not trust the service's certificate.";
    case "InvalidStateError": return "This device already has one of your passkeys.";
    case "TypeError": case "SyntaxError": return "The login service could not be reached. Try again.";
    default: return message;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {string} text
 */
function showProblem(form, text) {
  form.querySelector(".problem")?.remove();
  form.prepend(Object.assign(document.createElement("p"), { className: "message problem", role: "alert", textContent: text }));
}
