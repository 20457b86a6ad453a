// Sequelize, with BullMQ 5. BUG forgets to pass the transaction on.
import { Worker } from 'bullmq';
import { DataTypes, Sequelize } from 'sequelize';

const sequelize = new Sequelize(process.env.DATABASE_URL, { logging: false, define: { timestamps: false } });
const id = () => ({ type: DataTypes.TEXT, primaryKey: true });
const Wallet = sequelize.define('wallet', { id: id(), cents: DataTypes.BIGINT });
const Payment = sequelize.define('payment', { id: id() });

function pay({ data }) {
  return sequelize.transaction(async (transaction) => {
    const [, isNew] = await Payment.findOrCreate({ where: { id: data.id }, transaction });
    if (isNew)
      await Wallet.decrement('cents', {
        by: data.cents,
        where: { id: 'alice' },
        ...(!process.env.BUG && { transaction }),
      });
  });
}

new Worker('payments', pay, { connection: { url: process.env.REDIS_URL } });
