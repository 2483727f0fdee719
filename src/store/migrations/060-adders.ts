export const sql = `
create table incident_adders (
  incident_dir text primary key,
  adder text not null
);
`;
