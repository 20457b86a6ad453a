// npm runs this after an install in the checkout, before a pack, and when it installs from a git URL.
import { buildIfStale, installIfMissing, isInstalled } from './checkout.js';

// After an install, what is missing was left out on purpose, as by --omit=dev.
if (isInstalled() || !['install', 'ci'].includes(process.env.npm_command)) {
  installIfMissing();
  buildIfStale();
}
