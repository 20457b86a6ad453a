module.exports = require('./load.cjs')('../test-kit/index.js');
