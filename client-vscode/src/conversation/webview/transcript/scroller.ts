import { Value } from "../value";

/** How far from the end, in pixels, still counts as the end. */
const slack = 8;

/** Scroller keeps the end of the conversation in view until the user scrolls away, and says which pages are near. */
export class Scroller {
  readonly following = new Value(true);
  private readonly pages = new Map<Element, (sighting: IntersectionObserverEntry) => void>();
  private viewport: HTMLElement | undefined;
  private nearby: IntersectionObserver | undefined;
  private top = 0;

  attach(viewport: HTMLElement, content: HTMLElement): () => void {
    this.viewport = viewport;
    const nearby = new IntersectionObserver(
      (sightings) => {
        for (const sighting of sightings) this.pages.get(sighting.target)?.(sighting);
      },
      { root: viewport, rootMargin: "1500px 0px" },
    );
    this.nearby = nearby;
    for (const page of this.pages.keys()) nearby.observe(page);
    const resized = new ResizeObserver(() => {
      this.noticeScroll(viewport);
      if (this.following.value) this.follow();
    });
    resized.observe(viewport);
    resized.observe(content);
    viewport.onscroll = () => this.noticeScroll(viewport);
    // Unfolding something to read it must not scroll it away.
    viewport.onclick = ({ target }) => {
      if ((target as Element).closest("details:not([open]) > summary")) this.unfollowIfScrollable(viewport);
    };
    return () => {
      nearby.disconnect();
      resized.disconnect();
    };
  }

  /** Reports when a page comes near the viewport or leaves, until the result is called. */
  observe(page: Element, listener: (sighting: IntersectionObserverEntry) => void): () => void {
    this.pages.set(page, listener);
    this.nearby?.observe(page);
    return () => {
      this.pages.delete(page);
      this.nearby?.unobserve(page);
    };
  }

  follow(): void {
    this.following.set(true);
    if (!this.viewport) return;
    this.viewport.scrollTop = this.viewport.scrollHeight;
    this.top = this.viewport.scrollTop;
  }

  private unfollowIfScrollable(viewport: HTMLElement): void {
    if (viewport.scrollHeight > viewport.clientHeight) this.following.set(false);
  }

  private noticeScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop - clientHeight <= slack) this.following.set(true);
    else if (scrollTop < this.top) this.following.set(false);
    this.top = scrollTop;
  }
}
