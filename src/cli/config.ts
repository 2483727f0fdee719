// Workers read the file too, so that no credential has to travel through the queue.
export { type Config, loadConfig } from '../jobs/config.js';
