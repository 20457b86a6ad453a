// Jest gives `require` a loader of its own, which by default cannot read ES modules. Node's own can.
// The real `process`, and through it Node's loader, is the one in the main context.
const nodeProcess: NodeJS.Process = require('node:vm').runInThisContext('process');
module.exports = nodeProcess.getBuiltinModule('node:module').createRequire(__filename);
