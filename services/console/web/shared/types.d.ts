// The shapes of docs/tools.md, and what the map and charts are given.

type Severity = "info" | "warning" | "critical";
type Arguments = Record<string, string | number | boolean | undefined>;
type Child = Node | string | null | undefined | false | Child[];

/** Only the id is certain, since `fields` can leave out the rest. */
interface GeoEvent {
  id: string;
  title?: string;
  url?: string;
  source?: string;
  external_id?: string;
  region?: string;
  event_type?: string;
  severity?: Severity;
  occurred_at?: string;
  ends_at?: string;
  lat?: number;
  lon?: number;
  distance_km?: number;
  payload?: Record<string, unknown>;
}

interface EventPage {
  results: GeoEvent[];
  next_cursor?: string;
  notes?: string[];
}

interface Group {
  key: unknown;
  then_key?: unknown;
  value: number | null;
  previous?: number | null;
}

interface Aggregate {
  total: number;
  previous?: { total: number };
  groups: Group[];
  notes?: string[];
}

interface Totals {
  total_events: number;
  critical_count: number;
  warning_count: number;
  active_regions: number;
}

interface DashboardStats extends Totals {
  window_hours: number;
  from: string;
  to: string;
  latest_event_at: string | null;
  previous: Totals;
  top_regions: Group[];
  top_event_types: Group[];
  notes?: string[];
}

interface Tools {
  search: EventPage;
  fetch: GeoEvent;
  aggregate: Aggregate;
  watch_events: EventPage;
  export_events: { url: string };
}

interface ToolResult {
  isError?: boolean;
  content?: { text?: string }[];
  structuredContent?: unknown;
}

/** Calls a tool, over HTTP in the console and through the host in the app. */
type Call = <T extends keyof Tools>(
  tool: T,
  args: Arguments,
  signal?: AbortSignal,
) => Promise<Tools[T]>;

/** Degrees. `east` may pass 180, so that it is never less than `west`. */
interface Box {
  west: number;
  south: number;
  east: number;
  north: number;
}

/** An event, or a cell of them. */
interface Spot extends Box {
  /** Events by severity, mildest first. */
  counts: number[];
  event?: GeoEvent;
  /** Shades a cell whose severities are unknown. */
  value?: number;
}

interface Layer {
  spots: Spot[];
  /** Draws each spot as its box, where otherwise neighbours merge into a ring. */
  isGrid?: boolean;
  /** What the spots' `value` measures. */
  measure?: string;
}

/** One or more spots as drawn, in pixels. */
interface Mark {
  x: number;
  y: number;
  halfWidth: number;
  halfHeight: number;
  counts: number[];
  spots: Spot[];
}

interface Series {
  name: string;
  colour: string;
  values: (number | null)[];
}

interface Trend {
  unit: string;
  keys: string[];
  series: Series[];
  previous?: (number | null)[];
}
