import { effect } from "@preact/signals";
import { stored } from "./storage";

export type Theme = "system" | "light" | "dark";
export type Language = "en" | "ko";

export const theme = stored<Theme>("theme", "system");
export const language = stored<Language>("language", navigator.language.startsWith("ko") ? "ko" : "en");

effect(() => {
  document.documentElement.dataset.theme = theme.value;
  document.documentElement.lang = language.value;
});
