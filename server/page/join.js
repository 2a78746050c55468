const form = document.querySelector("form");
const status = document.querySelector("[role=status]");
const link = new URLSearchParams(location.hash.slice(1));
const code = link.get("setup") ?? link.get("invite");

if (code) {
  form.hidden = false;
  status.textContent = "";
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = JSON.stringify({ ...Object.fromEntries(new FormData(form)), code });
  try {
    const headers = { "content-type": "application/json" };
    const response = await fetch("api/v1/auth/register", { method: "POST", headers, body });
    form.hidden = response.ok;
    status.textContent = response.ok
      ? `Your account is ready. Sign in with: client-cli login --server ${location.origin}`
      : (await response.json()).detail;
  } catch {
    status.textContent = "The server cannot be reached. Check that it is running, and try again.";
  }
});
