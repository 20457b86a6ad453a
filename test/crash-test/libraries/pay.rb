# A Sidekiq job that is safe to repeat. Sidekiq has its default settings.
require 'pg'
require 'sidekiq'

class Pay
  include Sidekiq::Worker

  def perform(id, cents)
    db = PG.connect(ENV.fetch('DATABASE_URL'))
    db.transaction do
      mark = db.exec_params('INSERT INTO payments (id) VALUES ($1) ON CONFLICT DO NOTHING', [id])
      db.exec_params('UPDATE wallets SET cents = cents - $1', [cents]) if mark.cmd_tuples == 1
    end
  ensure
    db&.close
  end
end

Pay.perform_async('p1', 1000) if $PROGRAM_NAME == __FILE__
