export const sql = `
create table data_folder (path text not null);
`;
