module.exports = require('./load.cjs')('../../shared/client/index.js');
