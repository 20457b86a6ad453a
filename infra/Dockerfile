FROM node:24-trixie-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds what the npm package does.
RUN npm run build && npm pack --ignore-scripts --silent && tar -xzf queuebank-*.tgz
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund
# Files keep the modes that they had in the checkout, which may be for its owner alone.
RUN chmod -R a+rX package

FROM node:24-trixie-slim
ENV NODE_ENV=production
# Half of these threads may look up names, and each stopped container's name can hold one for seconds.
ENV UV_THREADPOOL_SIZE=64
WORKDIR /app
COPY --from=build /source/node_modules ./node_modules
COPY --from=build /source/package ./
# A new volume takes the owner of the folder that it is mounted on.
RUN ln -s /app/dist/services/cli/main.js /usr/local/bin/queuebank && mkdir secrets && chown node:node . secrets
USER node
EXPOSE 8080
CMD ["queuebank", "--help"]
