module.exports = require('./load.cjs')('../../shared/protocol/index.js');
