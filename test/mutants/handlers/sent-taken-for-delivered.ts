import { handlersWithout } from '../../../shared/safeguards/safeguards.ts';

export default handlersWithout(['resending']);
