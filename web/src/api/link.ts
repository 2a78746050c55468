// A socket that reopens itself, and notices when it has gone silent.

import { signal } from "@preact/signals";
import { address, type Query, token } from "./http";
import type { ClientFrame, ServerFrame } from "./types";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 4000;
/** A page cannot see the protocol's pings, so after this much silence it asks, and after as much again gives up. */
const QUIET_MS = 10_000;

interface Listener {
  query(): Query;
  receive(frame: ServerFrame): void;
  /** A page is not told why an upgrade was refused, so the listener has to ask whether access is gone. */
  dropped(): void;
}

export class Link {
  readonly state = signal<"connecting" | "up" | "down">("connecting");
  private socket: WebSocket | null = null;
  private wait = FIRST_WAIT_MS;
  private timer = 0;
  private readonly listening = new AbortController();

  constructor(
    private readonly route: string,
    private readonly listener: Listener,
  ) {
    const { signal } = this.listening;
    addEventListener("online", () => this.open(), { signal });
    addEventListener("offline", () => this.drop(), { signal });
    this.open();
  }

  send(frame: ClientFrame): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(frame));
  }

  close(): void {
    this.listening.abort();
    this.release();
  }

  private open(): void {
    this.release();
    const url = address(this.route, this.listener.query());
    url.protocol = url.protocol.replace("http", "ws");
    this.socket = new WebSocket(url, ["pergola.v1", `bearer.${token.peek()}`]);
    this.socket.onclose = () => this.drop();
    this.socket.onmessage = (event: MessageEvent<string>) => {
      this.state.value = "up";
      this.wait = FIRST_WAIT_MS;
      this.watch();
      this.listener.receive(JSON.parse(event.data));
    };
    this.watch();
  }

  private watch(): void {
    this.after(QUIET_MS, () => {
      this.send({ type: "ping" });
      this.after(QUIET_MS, () => this.drop());
    });
  }

  private drop(): void {
    this.release();
    this.state.value = "down";
    this.after(this.wait * (1 + Math.random()), () => this.open());
    this.wait = Math.min(this.wait * 2, LONGEST_WAIT_MS);
    this.listener.dropped();
  }

  private after(delay: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(action, delay);
  }

  private release(): void {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onclose = null;
    this.socket.onmessage = null;
    this.socket.close();
    this.socket = null;
  }
}
