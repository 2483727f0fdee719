/** A script: creates an empty PGlite database in the folder that it is given. */
import { PGlite } from '@electric-sql/pglite';

await (await PGlite.create(process.argv[2])).close();
