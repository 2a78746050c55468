import type { ComponentChildren, VNode } from "preact";
import { formatCount, formatDollars } from "../i18n";

interface Props {
  label: string;
  head: string[];
  /** How many columns at the start hold words; the rest hold figures. */
  words: number;
  rows: [key: string, cells: ComponentChildren[]][];
}

export function Table({ label, head, words, rows }: Props): VNode {
  const align = (column: number): string | undefined => (column < words ? undefined : "figure");
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard has to be able to scroll it
    <section class="table" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((title, column) => (
              <th key={title} class={align(column)}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([key, cells]) => (
            <tr key={key}>
              {head.map((title, column) => (
                <td key={title} class={align(column)}>
                  {cells[column]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function tokenCell(count: number, isEstimated: boolean): string {
  return `${isEstimated ? "~" : ""}${formatCount(count)}`;
}

export function costCell(cost: number | null): string {
  return cost === null ? "–" : formatDollars(cost);
}
