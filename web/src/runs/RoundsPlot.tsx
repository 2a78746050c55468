// An analysis by round: a row for the open conflicts and one for each parameter, as a line and as figures.

import type { ComponentChildren, VNode } from "preact";
import type { Aerc } from "../api/types";
import { formatFigure, t } from "../i18n";
import { Table } from "../usage/Table";
import { Sparkline } from "./Sparkline";

/** `null` where the round failed to establish it, and `undefined` where it has nothing to say yet. */
type Point = number | null | undefined;

function row(name: string, points: Point[], source: string, floor?: number): ComponentChildren[] {
  const figures = points.map((point) => (point === undefined ? "–" : point === null ? t.noValue : formatFigure(point)));
  const label = `${name}: ${figures.join(", ")}`;
  return [name, <Sparkline key="line" label={label} values={points} floor={floor} />, ...figures, source];
}

export function RoundsPlot({ aerc: { rounds, audit_trail } }: { aerc: Aerc }): VNode {
  // A round begins with the findings of the one before, which would look settled if they were drawn as its own.
  const conflicts = rounds.map((round) =>
    !round.verdict ? undefined : round.is_unread ? null : round.conflicts.length,
  );
  const names = new Set(rounds.flatMap((round) => [...Object.keys(round.parameters), ...round.unknowns]));
  const parameters = [...names].map((name): [string, ComponentChildren[]] => {
    const source = audit_trail.findLast(({ parameter }) => parameter === name);
    const points = rounds.map((round, place) => {
      if (round.unknowns.includes(name)) return null;
      const isOwn = round.verdict || source?.round_num === place + 1;
      return isOwn && Object.hasOwn(round.parameters, name) ? round.parameters[name] : undefined;
    });
    const origin =
      source && `${t.sourceKind[source.source_type]}: ${source.source_name} · ${t.round(source.round_num)}`;
    return [`parameter ${name}`, row(name, points, origin ?? "")];
  });
  return (
    <Table
      label={t.byRound}
      head={[t.byRound, t.trend, ...rounds.map((_, place) => t.round(place + 1)), t.source]}
      words={2}
      rows={[["conflicts", row(t.openConflicts, conflicts, "", 0)], ...parameters]}
    />
  );
}
