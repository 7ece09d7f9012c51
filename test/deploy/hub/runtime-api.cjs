// AWS's runtime client leaves only its talk with Lambda to a native addon. This takes the addon's place, over IPC.
const { on } = require('node:events');

const invocations = on(process, 'message');
process.on('disconnect', () => process.exit());

module.exports = {
  next: async () => (await invocations.next()).value[0],
  done: (_id, payload) => process.send({ payload, failed: false }),
  error: (_id, payload) => process.send({ payload, failed: true }),
};
