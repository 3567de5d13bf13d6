"""Families of words that hint at a post's purpose.

None decides alone, since real news may name a loan too.
"""

from weakref import WeakKeyDictionary

from streamclust.engine.view.term_table import TermTable, term_table
from streamclust.text.analyzer import Analyzer
from streamclust.text.vocabulary import Vocabulary

CUES = {
    "wares": """
        loan payday mortgage refinance insurance casino slots betting forex crypto bitcoin airdrop nft
        giveaway porn xxx sexy nude viagra pills diet horoscope replica torrent keygen cheats ringtone
        followers
        кредит кредитный кредитка кредитование автокредит займ заем микрозайм ипотека ипотечный вклад депозит
        рефинансирование наличными казино слоты букмекер форекс заработок порно секс знакомства интим
        похудение диета гороскоп торрент драйвер прошивка кряк ключ читы реферат диплом сериал рингтон
        подписчики накрутка
    """,
    "pitch": """
        download free online buy cheap apply calculator reviews discount coupon promo sale bonus click earn
        subscribe login instant guaranteed best claim win join order shop deals
        скачать бесплатно онлайн купить продам куплю заказать оформить взять получить заявка калькулятор
        расчет рассчитать отзывы недорого дешево цена скидка промокод распродажа бонус выиграй жми успей
        подписывайся условия инструкция настройка настроить подключить узнать смотреть бланк образец справка
        поручитель вакансии официальный сайт кабинет вход регистрация быстро срочно выгодно удобно
        способы оплатить перевести пополнить отключить выкуп продажа покупка закупка
    """,
    "listing": """
        street road avenue lane ltd llc address branch listed added catalogue directory
        улица проспект оао ооо адрес отделение филиал офис режим добавлен каталог
    """,
    "asking": "how where как где сколько какой можно ли куда",
    "speaker": "i me my myself я мне меня мной мой моя мои моего",
    "listener": "you your u вы вас вам ваш вашего ты тебя тебе твой",
    "greeting": "hello hi hey please здравствуйте привет добрый пожалуйста",
    "thanks": """
        thanks thank thx appreciate welcome glad congrats ok okay yes yep lol haha
        спасибо благодарим рады поздравляем ок да ага ахах
    """,
    "service": """
        we us our sorry apologies apologize dm inconvenience patience assist details
        мы нам наш извините извинения сожалеем сожалению жаль уточните напишите пришлите укажите обращайтесь
        обращение ожидание неудобства проверим поможем разберемся рекомендуем подскажем свяжемся надеемся лс
    """,
    "trouble": """
        down outage broken crashed error failed stuck lost delayed cancelled again why worst refund stolen out
        dead charged stranded ate working waiting hold missing declined slow frozen glitch awful terrible
        horrible unacceptable
        работает ловит грузится открывается отключили жду ужасный отстой говно достал бесит умер заблокировали
        задержали потеряли утечка сбой сломался упал лежит лег глючит тормозит завис недоступен пропал ошибка
        авария опять снова почему списали украли верните мошенники
    """,
    "denial": "not no never cannot не нет ни невозможно",
    "report": """
        says said announced reports plans million billion president chief court government minister police
        fire explosion earthquake quake flood storm warning killed injured rises falls cuts raises fined
        пожар взрыв землетрясение наводнение шторм предупреждение тревога погибли пострадали заявил сообщил
        объявил рассказал планирует намерен млн млрд глава президент директор компания суд правительство
        министр квартал
    """,
}

_FAMILIES = tuple(CUES.values())
_KNOWN = WeakKeyDictionary[Vocabulary, dict[tuple[str, ...], TermTable]]()


def families_table(analyzer: Analyzer, families: tuple[str, ...] = _FAMILIES) -> TermTable:
    """For each term of these families of words, the number of its family."""
    known = _KNOWN.get(analyzer.vocabulary) or _KNOWN.setdefault(analyzer.vocabulary, {})
    if (table := known.get(families)) is None:
        table = known[families] = term_table(
            (key, family)
            for family, words in enumerate(families)
            for key in analyzer.words(words.split())[1]["key"].tolist()
        )
    return table
