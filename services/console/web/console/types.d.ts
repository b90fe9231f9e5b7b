// The shapes of /manage and /ingest, and what a page is given.

type Scope = "query" | "ingest" | "manage";

interface Plan {
  requests: number;
  window_seconds: number;
  concurrent_calls: number;
  open_streams: number;
  sessions: number;
  stored_events: number;
  log_bytes: number;
  monthly_calls: number;
  result_bytes: number;
  event_retention_days: number;
}

interface Account {
  tenant: { name: string; toolsets: string[]; plan: Plan };
  principal: string;
  scopes: Scope[];
  calls_this_month: number;
  stored_events: number;
}

interface Key {
  id: string;
  name: string;
  hint: string;
  scopes: Scope[];
  tools: string[];
  created_at: string;
  expires_at: string | null;
  revoked_at: string | null;
}

interface Usage {
  hour: string;
  principal: string;
  key_name: string;
  tool: string;
  calls: number;
  errors: number;
}

interface AuditRecord {
  at: string;
  principal: string;
  action: string;
  target: string;
  outcome: string;
  duration_ms: number;
}

interface ImportReport {
  source: string;
  format: string;
  rows: number;
  inserted: number;
  updated: number;
  unchanged: number;
  repeated: number;
  rejected: number;
  rejections: { row: number; reason: string }[];
  mapping: { field: string; from: string }[];
  notes: string[];
  preview: string[];
  columns: string[];
}

interface Visit {
  api: import("./api.js").Api;
  account: Account;
  /** The query of the address's fragment. */
  params: URLSearchParams;
  /** Aborts when the user leaves the page. */
  signal: AbortSignal;
  /** Aborts when the user signs out. */
  session: AbortSignal;
  /** The place for buttons beside the page's title. */
  actions: HTMLElement;
}
