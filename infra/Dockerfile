FROM node:24-alpine AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY infra/scripts infra/scripts
COPY shared shared
COPY services services
COPY scenarios scenarios
RUN npm run build
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-alpine
ENV NODE_ENV=production
WORKDIR /app
COPY package.json LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY scenarios scenarios
# A new volume takes the owner of the folder that it is mounted on.
RUN mkdir secrets .queuebank && chown node:node secrets .queuebank
USER node
EXPOSE 8080
CMD ["node", "dist/services/cli/main.js", "--help"]
