import { config } from 'zod/v4/core';

// Before any schema is made. Otherwise zod tries `new Function`, which the content security policy forbids.
config({ jitless: true });
