// The common schedules, to and from cron. The server alone decides what an expression means.

import { t } from "../i18n";

/** The three day fields of each. */
const DAYS = { daily: "* * *", weekdays: "* * MON-FRI", mondays: "* * MON", fridays: "* * FRI", monthly: "1 * *" };
const HOURLY = "0 * * * *";

export const REPEATS = ["hourly", "daily", "weekdays", "mondays", "fridays", "monthly"] as const;

export interface Preset {
  repeat: (typeof REPEATS)[number];
  /** As `09:30`. An hourly one has none. */
  time?: string;
}

export function toCron({ repeat, time = "09:00" }: Preset): string {
  const [hour, minute] = time.split(":").map(Number);
  return repeat === "hourly" ? HOURLY : `${minute} ${hour} ${DAYS[repeat]}`;
}

export function fromCron(cron: string): Preset | undefined {
  if (cron === HOURLY) return { repeat: "hourly" };
  const [, minute = "", hour = "", days] = /^([0-5]?\d) ([01]?\d|2[0-3]) (.+)$/.exec(cron) ?? [];
  const repeat = REPEATS.find((repeat) => repeat !== "hourly" && DAYS[repeat] === days);
  return repeat && { repeat, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
}

export function describeCron(cron: string): string {
  const preset = fromCron(cron);
  return preset ? `${t.repeat[preset.repeat]} ${preset.time ?? ""}`.trim() : cron;
}
