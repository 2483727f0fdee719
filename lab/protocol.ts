/** The shop's names, and what its supervisor and its processes say to each other. */

export const LOOPBACK = '127.0.0.1';

/** The Node.js services. The mailer is in Python. */
export const SERVICES = ['storefront', 'catalog', 'pricing', 'orders', 'payments'] as const;
export type ServiceName = (typeof SERVICES)[number];

export const PRODUCTS_DB = 'pg-products.internal';
export const SALES_DB = 'pg-sales.internal';
export const CARD_PROCESSOR = 'api.cards.example';
export type Hostname = ServiceName | typeof PRODUCTS_DB | typeof SALES_DB | typeof CARD_PROCESSOR;

/** Ports that outlive the processes behind them. A server that is not installed has none. */
export type Ports = Partial<Record<Hostname | 'redis', number>>;

export const PRODUCTS = 400;
export const REGIONS = ['eu-west', 'us-east', 'us-west', 'ap-south'];
export const TENANTS = ['acme', 'globex', 'initech', 'umbrella', 'hooli'];

/** Something wrong inside a service's own process. */
export type Defect =
  | 'missing-discount'
  | 'query-per-row'
  | 'slow'
  | 'slow-tenant'
  | 'failing'
  | 'missing-rates'
  | 'bad-currency'
  | 'kept-connections'
  | 'kept-invoices'
  | 'torn-journal';

/** Sent to a service whenever it changes. */
export interface Condition {
  defect?: Defect | null;
  /** Feature flags and settings, by name. */
  settings?: Record<string, boolean | number>;
  /** It is about to be stopped, so its callers should reconnect. */
  draining?: boolean;
  /** Runs the batch job once. */
  report?: boolean;
}

/** A service's one argument, as JSON. */
export interface Launch extends Condition {
  service: ServiceName;
  ports: Ports;
  /** Folders of this machine, which stack traces show as `/app`. */
  folders: string[];
}

/** Sent to the network: the ports behind a name's own, or how long their answers are held back. */
export interface RouteChange {
  port: number;
  targets?: number[];
  delayMs?: number;
}

export type ProcessorMood = 'well' | 'hanging' | 'failing';
