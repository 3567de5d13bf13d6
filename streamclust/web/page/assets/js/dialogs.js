// Modal forms.

import { $ } from "./dom.js";

/** Opens a dialog's form with `values`. It closes once `submit(values)` succeeds, and shows why if that throws. */
export function ask(dialog, values, submit) {
  const form = $("form", dialog);
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      $("output", form).replaceChildren(error.message);
    } finally {
      form.ariaBusy = null;
    }
  };
  $("output", form).replaceChildren();
  dialog.showModal();
}

for (const button of document.querySelectorAll("[data-close]"))
  button.onclick = () => button.closest("dialog").close();
