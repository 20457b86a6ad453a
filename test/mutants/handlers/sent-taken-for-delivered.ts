import { handlersWithout } from '../../../shared/programs/safeguards.ts';

export default handlersWithout(['resending']);
