import { build, installIfMissing } from './checkout.js';

installIfMissing();
build();
