export const sql = `
alter table outages add column ended_at double precision;
update outages set ended_at = substring(state::text from '"ended":\\{"at":([0-9.]+)')::double precision;

alter table alerts add column subject json not null default '{}';
`;
