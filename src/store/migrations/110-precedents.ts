export const sql = `
alter table thread_links add column findings json, add column fix json;
`;
