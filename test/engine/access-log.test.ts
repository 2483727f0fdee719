import { expect, test } from 'vitest';
import { requestIn } from '../../src/engine/logs/access-log.js';

const CLF = '10.0.0.9 - - "GET /cart?id=7 HTTP/1.1" 503 35 "-" "Mozilla/5.0 (X11) 4.5 2s"';
const ENVOY_END = '"-" "curl/8" "84961386-6d84"';

// biome-ignore format: a table
const LINES: [string, string, number | null, string?][] = [
  ['nginx', CLF, null],
  ['nginx with its time', CLF.replace('- - ', '- - [02/Mar/2026:10:00:00 +0000] '), null],
  ['nginx with request_time', `${CLF} "-" 0.120 0.118`, 120],
  ['nginx with named times', `${CLF} rt=0.120 uct="0.001" upstream=cart:8080`, 120, 'cart'],
  ['Apache with %D', `${CLF} 120000`, 120],
  ['ingress-nginx', `${CLF} 412 0.120 [shop-cart-api-80] [] 10.1.2.3:8080 35 0.118 503 ab12`, 120, 'cart-api'],
  ['Traefik', `${CLF} 17 "cart@docker" "http://172.18.0.3:80" 120ms`, 120, 'cart'],
  ['Envoy', `"GET /cart HTTP/2" 503 UF,URX 0 91 120 - ${ENVOY_END} "shop.example" "10.0.2.1:80"`, 120],
  ['Envoy inside a cluster', `"GET /cart HTTP/2" 503 - 0 91 120 118 ${ENVOY_END} "cart:80" "10.0.2.1:80"`, 120, 'cart'],
  ['Istio outbound', `"GET /cart HTTP/1.1" 503 UH no_healthy_upstream - "-" 0 19 120 - ${ENVOY_END} "c:80" "-" outbound|80|v1|cart.shop.svc.cluster.local - 10.0.0.1:80`, 120, 'cart'],
  ['Istio inbound', `"GET /cart HTTP/1.1" 503 - via_upstream - "-" 0 19 120 119 ${ENVOY_END} "cart:80" "10.0.0.4:80" inbound|80|| 127.0.0.6:4`, 120],
  ['HAProxy', '10.0.1.2:33317 [02/Mar/2026:10:00:00.655] www~ be_cart/srv1 10/0/30/69/120 503 2750 - - ---- 1/1/1/1/0 0/0 "GET /cart HTTP/1.1"', 120, 'cart'],
  ['ALB', 'app/shop/0a 192.0.2.7:51000 10.0.1.5:8080 0.001 0.119 0.000 503 503 300 900 "GET https://shop.example:443/cart HTTP/1.1" "curl/8.5" - - arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/cart/0f0f "Root=1"', 120, 'cart'],
  ['ELB with no target', 'shop 192.0.2.7:51000 - -1 -1 -1 503 0 0 0 "GET http://shop.example:80/cart HTTP/1.1" "curl" - -', null],
  ['uvicorn', '127.0.0.1:5012 - "GET /cart HTTP/1.1" 503 Service Unavailable', null],
  ['eventlet', 'wsgi.server [-] 10.0.0.1 "GET /cart HTTP/1.1" status: 503  len: 136 time: 0.1200000', 120],
  ['Rack', '10.0.0.1 - - "GET /cart HTTP/1.1" 503 815 0.1200', 120],
  ['chi', '"GET http://shop/cart HTTP/1.1" from 10.0.0.1:5 - 503 12B in 120ms', 120],
  ['morgan', 'GET /cart 503 120.000 ms - 12', 120],
  ['morgan tiny', 'GET /cart 503 412 - 120.000 ms', 120],
  ['Koa', '  --> GET /cart 503 120ms 12b', 120],
  ['Serilog', 'HTTP "GET" "/cart" responded 503 in 120.0000 ms', 120],
  ['ASP.NET Core', 'Request finished HTTP/1.1 GET http://shop/cart - 503 - text/plain 120.0ms', 120],
  ['Gin', '[GIN] 2026/03/02 - 10:00:00 | 503 |      1m0.5s |  127.0.0.1 | GET      "/cart"', 60_500],
  ['Tornado', '503 GET /cart (127.0.0.1) 120.00ms', 120],
  ['uWSGI', '[pid: 7] GET /cart => generated 12 bytes in 120 msecs (HTTP/1.1 503) 2 headers', 120],
  ['lograge', 'method=GET path=/cart format=html status=503 duration=120.00 view=3.1', 120],
  ['Heroku', 'at=error method=GET path="/cart" dyno=web.1 connect=1ms service=120ms status=503', 120],
];

// biome-ignore format: a table
const RECORDS: [string, object, string?][] = [
  ['nginx', { request: 'GET /cart HTTP/1.1', status: '503', request_time: '0.120', upstream_addr: '10.0.0.1:80' }],
  ['Envoy', { method: 'GET', path: '/cart', response_code: 503, duration: 120, upstream_cluster: 'outbound|443||api.pay.example' }, 'api.pay.example'],
  ['Caddy', { request: { method: 'GET', uri: '/cart', proto: 'HTTP/2.0' }, status: 503, duration: 0.12 }],
  ['Traefik', { RequestMethod: 'GET', RequestPath: '/cart', DownstreamStatus: 503, Duration: 12e7, ServiceName: 'shop-cart-80@kubernetes' }, 'cart'],
  ['Google Cloud', { httpRequest: { requestMethod: 'GET', requestUrl: 'https://shop.example/cart', status: 503, latency: '0.120s' } }],
  ['pino-http', { req: { method: 'GET', url: '/cart?a=1' }, res: { statusCode: 503 }, responseTime: 120 }],
  ['ECS', { 'http.request.method': 'GET', url: { path: '/cart' }, 'http.response.status_code': 503, event: { duration: 12e7 } }],
];

const REQUEST = { method: 'GET', path: '/cart', status: 503 };

test.each(LINES)('a line of %s is a request', (_, line, durationMs, upstream = undefined) => {
  expect(requestIn(line, '{"stream":"stdout"}')).toEqual({ ...REQUEST, durationMs, upstream: upstream ?? null });
});

test.each(RECORDS)(
  'a record of %s is a request, as attributes or as the message',
  (_, record, upstream = undefined) => {
    const expected = { ...REQUEST, durationMs: 120, upstream: upstream ?? null };
    expect(requestIn('handled', JSON.stringify(record))).toEqual(expected);
    expect(requestIn(JSON.stringify(record), null)).toEqual(expected);
  },
);

test('an answer on a line of its own is a request with no method', () => {
  const expected = { method: '', path: '', status: 500, durationMs: 12, upstream: null };
  expect(requestIn('[ab12] Completed 500 Internal Server Error in 12ms (Views: 1ms)', null)).toEqual(expected);
  expect(requestIn('request completed', '{"res":{"statusCode":500},"responseTime":12}')).toEqual(expected);
});

test.each([
  'card declined',
  'GET http://10.0.20.24:35357/v3/auth/tokens',
  'Started GET "/cart" for 10.0.0.1',
  'GET /cart 250 ms',
  'GET /cart failed after 300 tries',
  'Sent 200 messages in 3ms',
  'upstream timed out, client: 10.0.0.1, request: "GET /cart HTTP/1.1", upstream: "http://10.0.0.2:80/cart"',
  'Error: no stock\n    at GET /cart 500 12ms',
  '{"method":"GET"',
])('%j is no request', (line) => {
  expect(requestIn(line, '{"method":"GET","status":"started"}')).toBeNull();
});
