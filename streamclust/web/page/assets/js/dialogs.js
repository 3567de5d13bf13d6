// Modal forms.

import { $ } from "./dom.js";
import { toast } from "./notices.js";

/**
 * Opens a dialog's form with `values`. It closes once `submit(values, signal)` succeeds, and shows why if that throws.
 *
 * A change that has been sent cannot be called back, so Cancel is off until `submit` ends. If it `isAbortable`, as a
 * download is, Cancel stays on and aborts the `signal`.
 */
export function ask(dialog, values, submit, { isAbortable = false } = {}) {
  const form = $("form", dialog);
  const closing = new AbortController();
  const isOpen = () => dialog.open && form.onsubmit === onsubmit; // and not opened anew for something else
  const setBusy = (isBusy) => {
    form.ariaBusy = isBusy ? "true" : null;
    dialog.oncancel = () => !isBusy || isAbortable;
    for (const button of form.querySelectorAll("footer [type=button]")) button.disabled = isBusy && !isAbortable;
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    setBusy(true);
    try {
      await submit(Object.fromEntries(new FormData(form)), closing.signal);
      if (isOpen()) dialog.close();
    } catch (error) {
      if (isOpen()) $("output", form).replaceChildren(error.message);
      else if (!isAbortable) toast(error.message);
    } finally {
      if (form.onsubmit === onsubmit) setBusy(false);
    }
  };
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  form.onsubmit = onsubmit;
  dialog.onclose = () => dialog.open || closing.abort();
  setBusy(false);
  $("output", form).replaceChildren();
  dialog.showModal();
}
