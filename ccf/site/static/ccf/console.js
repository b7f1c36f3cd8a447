/** Small conveniences on operators' pages. Each is switched on by a data attribute. */
import { byId } from "./dom.js";

// On a phone, the tabs are wider than the screen.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentElement.scrollTo(tab.offsetLeft - innerWidth / 3, 0);

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const field = byId(button.dataset.copy);
    field.select();
    await navigator.clipboard?.writeText(field.value); // absent over plain HTTP, where selecting is all we can do
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
}

// Adds one more form to a Django formset.
for (const button of document.querySelectorAll("[data-add]")) {
  button.addEventListener("click", () => {
    const total = byId(`id_${button.dataset.add}-TOTAL_FORMS`);
    const template = byId(`${button.dataset.add}-template`);
    template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll("__prefix__", total.value++));
    template.previousElementSibling.querySelector("input, textarea").focus();
  });
}

// A long upload must not be sent twice.
for (const form of document.querySelectorAll("form[data-busy]")) {
  form.addEventListener("submit", ({ submitter }) => {
    const text = submitter.textContent;
    setTimeout(() => Object.assign(submitter, { disabled: true, textContent: form.dataset.busy }));
    addEventListener("pageshow", () => Object.assign(submitter, { disabled: false, textContent: text }), { once: true });
  });
}

// Keeps a running project's figures current.
const live = document.querySelector("[data-live]");
if (live) {
  setInterval(async () => {
    if (document.hidden || live.contains(document.activeElement)) return;
    const reply = await fetch(location.href).catch(() => null);
    const page = reply?.ok && new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const selector of page ? ["[data-live]", "[data-state]"] : []) {
      const [shown, fresh] = [document, page].map((root) => root.querySelector(selector));
      if (fresh && fresh.innerHTML !== shown.innerHTML) shown.replaceChildren(...fresh.childNodes);
    }
  }, 5000);
}
