import { expect, test } from 'vitest';
import { isProduction, isResourceKey, resourceOf, serviceNames } from '../../src/engine/resource.js';

test('a resource is read from the keys of OpenTelemetry, Prometheus and Loki', () => {
  const expected = { environment: 'prod', namespace: 'shop', host: 'n1', version: '2' };
  for (const attributes of [
    { 'deployment.environment.name': 'prod', 'service.namespace': 'shop', 'host.name': 'n1', 'service.version': '2' },
    { 'deployment.environment': 'prod', 'k8s.namespace.name': 'shop', 'k8s.node.name': 'n1', 'service.version': 2 },
    { deployment_environment: 'prod', k8s_namespace_name: 'shop', host_name: 'n1', service_version: '2' },
    {
      env: 'prod',
      namespace: 'monitoring',
      exported_namespace: 'shop',
      node: 'n1',
      hostname: 'pod',
      service_version: '2',
    },
  ]) {
    expect(resourceOf(attributes)).toEqual(expected);
    expect(Object.keys(attributes).every(isResourceKey)).toBe(true);
  }
  expect(Object.values(resourceOf({ host: 'shop.example', env: '', node: {} }))).toEqual([null, null, null, null]);
  expect(isResourceKey('http.route')).toBe(false);
});

test('an environment is production unless its name says otherwise', () => {
  const production = [null, 'prod', 'PRD', 'live', 'prod-eu', 'Production', 'eu-west-1', 'canary', 'latest', 'devon'];
  expect(production.filter((name) => !isProduction(name))).toEqual([]);
  const others = ['staging', 'dev', 'QA', 'preprod', 'pre-prod', 'non_prod', 'eu-stg2', 'pr-123', 'shopStaging', 'uat'];
  expect(others.filter(isProduction)).toEqual([]);
});

test.each([
  ['cart,prod,;cart,staging,;cart,,', ['cart', 'cart (staging)', 'cart']],
  ['cart,staging,;cart,,', ['cart', 'cart']],
  ['api,,shop;api,,bank;cart,,shop;cart,,', ['shop/api', 'bank/api', 'cart', 'cart']],
  ['cart,prod,shop;cart,staging,shop-staging', ['cart', 'cart (staging)']],
  ['api,qa,shop;api,qa,bank;api,prod,shop', ['shop/api (qa)', 'bank/api (qa)', 'api']],
])('the services %s are named %j, also a second time', (list, expected) => {
  const services = list
    .split(';')
    .map((entry) => entry.split(','))
    .map(([name, environment, namespace]) => ({
      name,
      environment: environment || null,
      namespace: namespace || null,
    }));
  expect(serviceNames(services)).toEqual(expected);
  expect(serviceNames(services.map((service, index) => ({ ...service, name: expected[index] })))).toEqual(expected);
});
