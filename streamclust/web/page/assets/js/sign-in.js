// Trades the token for a cookie, and reloads the page that was asked for.

const form = document.querySelector("form");

form.onsubmit = async (event) => {
  event.preventDefault();
  const bytes = new TextEncoder().encode(form.token.value.trim()); // a header is bytes, not text
  const headers = { authorization: `Bearer ${String.fromCharCode(...bytes)}` };
  const response = await fetch("api/session", { method: "POST", headers }).catch(() => null);
  if (response?.ok) location.reload();
  else
    form.querySelector("output").value =
      response?.status === 401 ? "That is not the token." : "The server does not answer.";
};
